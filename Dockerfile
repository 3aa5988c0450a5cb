FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
COPY . /source
WORKDIR /source
# Build with EXTRAS=sentence-transformers to run another embedder or reranker, on the CPU.
ARG EXTRAS=
RUN uv venv /opt/ebbtide \
    && uv pip install --python /opt/ebbtide --no-cache --compile-bytecode --torch-backend cpu \
        --constraint constraints.txt ".[$EXTRAS]"

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home ebbtide \
    && install --directory --owner ebbtide --mode 700 /data /cache
COPY --from=build /opt/ebbtide /opt/ebbtide
ENV PATH=/opt/ebbtide/bin:$PATH \
    EBBTIDE_HOME=/data \
    EBBTIDE_CACHE=/cache
USER 10001
VOLUME ["/data", "/cache"]
EXPOSE 7683
ENTRYPOINT ["ebbtide"]
CMD ["serve"]
