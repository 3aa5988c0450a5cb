FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
COPY . /source
# The usual build of PyTorch brings gigabytes of GPU libraries that Ebbtide never loads.
RUN uv venv /opt/ebbtide \
    && uv pip install --python /opt/ebbtide --no-cache --compile-bytecode --torch-backend cpu /source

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
