"""The calls of UpkeepService."""

from collections.abc import AsyncGenerator, Callable

from ebbtide.client.decoding import decode
from ebbtide.client.methods import call, iterate
from ebbtide.client.transport import Pages, Transport
from ebbtide.client.upkeep_results import Assessment, DreamProgress, Policy, Report, Run, Undone
from ebbtide.errors import EbbtideError
from ebbtide.v1 import upkeep_pb2 as pb


class UpkeepCalls(Transport):
    @call
    async def assess(self) -> Assessment:
        """The namespace's signals, and what the loop will do next and why. Changes nothing."""
        request = self._request(pb.AssessRequest)
        return decode(Assessment, await self._send(request, retry=True))

    @call
    async def maintain(self, *, dry_run: bool = False) -> Report:
        """Does all the upkeep that is due now, and waits for it."""
        request = self._request(pb.MaintainRequest, validate_only=dry_run)
        return decode(Report, (await self._send(request, retry=True, long=True)).report)

    @call
    async def dream(
        self,
        *,
        dry_run: bool = False,
        on_progress: Callable[[DreamProgress], object] | None = None,
    ) -> Report:
        """Goes through a full cycle of consolidation now, and waits for it."""
        request = self._request(pb.DreamRequest, validate_only=dry_run)
        report = None
        with self._stream(pb.DreamRequest, [request]) as stream:
            while (response := await stream.read()) is not None:
                if response.HasField("report"):
                    report = decode(Report, response.report)
                elif on_progress:
                    on_progress(decode(DreamProgress, response.progress))
        if report is None:
            raise EbbtideError("The dream ended without a report.")
        return report

    @iterate
    async def runs(self) -> AsyncGenerator[Run, None]:
        """Iterates over upkeep's runs, newest first."""
        request = self._request(pb.ListRunsRequest)
        async for page in Pages(self, request):
            for run in page.runs:
                yield decode(Run, run)

    @call
    async def undo(self, run_id: str) -> Undone:
        """Reverses a run, but for what has changed since."""
        request = self._request(pb.UndoRunRequest, id=run_id)
        return decode(Undone, await self._send(request, retry=True, long=True))

    @call
    async def policy(self) -> Policy:
        request = self._request(pb.GetPolicyRequest)
        return decode(Policy, (await self._send(request, retry=True)).policy)

    @call
    async def update_policy(
        self,
        *,
        prune_threshold: float | None = None,
        suppress_threshold: float | None = None,
        compress_threshold: float | None = None,
        compress_after_days: float | None = None,
        retire_threshold: float | None = None,
        retire_contradiction: float | None = None,
        edge_threshold: float | None = None,
        reconsolidate_days: float | None = None,
        paused: bool | None = None,
        self_tuning: bool | None = None,
        max_active: int | None = None,
        judge_retires: bool | None = None,
        retire_bar: float | None = None,
        merge_bar: float | None = None,
    ) -> Policy:
        """Changes what is given. `max_active=0` lifts the cap."""
        request = self._request(
            pb.UpdatePolicyRequest,
            prune_threshold=prune_threshold,
            suppress_threshold=suppress_threshold,
            compress_threshold=compress_threshold,
            compress_after_days=compress_after_days,
            retire_threshold=retire_threshold,
            retire_contradiction=retire_contradiction,
            edge_threshold=edge_threshold,
            reconsolidate_days=reconsolidate_days,
            paused=paused,
            self_tuning=self_tuning,
            max_active=max_active,
            judge_retires=judge_retires,
            retire_bar=retire_bar,
            merge_bar=merge_bar,
        )
        return decode(Policy, (await self._send(request, retry=True)).policy)
