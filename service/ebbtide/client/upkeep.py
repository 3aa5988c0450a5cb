"""The calls of UpkeepService."""

from collections.abc import Callable

from ebbtide.client.decoding import decode
from ebbtide.client.plans import Emit, Items, Plan, Rpc, Stream, call, iterate
from ebbtide.client.transport import Transport
from ebbtide.client.upkeep_results import Assessment, DreamProgress, Policy, Report, Run, Undone
from ebbtide.errors import EbbtideError
from ebbtide.v1 import upkeep_pb2 as pb


class UpkeepCalls(Transport):
    @call
    def assess(self) -> Plan[Assessment]:
        """The namespace's signals, and what the loop will do next and why. Changes nothing."""
        request = pb.AssessRequest(namespace=self.namespace)
        return decode(Assessment, (yield Rpc(request, retry=True)))

    @call
    def maintain(self, *, dry_run: bool = False) -> Plan[Report]:
        """Does all the upkeep that is due now, and waits for it."""
        request = pb.MaintainRequest(namespace=self.namespace, validate_only=dry_run)
        return decode(Report, (yield Rpc(request, retry=True, long=True)).report)

    @call
    def dream(
        self,
        *,
        dry_run: bool = False,
        on_progress: Callable[[DreamProgress], object] | None = None,
    ) -> Plan[Report]:
        """Goes through a full cycle of consolidation now, and waits for it."""
        stream = Stream.of(pb.DreamRequest(namespace=self.namespace, validate_only=dry_run))
        report = None
        while (response := (yield stream)) is not None:
            if response.HasField("report"):
                report = decode(Report, response.report)
            elif on_progress:
                on_progress(decode(DreamProgress, response.progress))
        if report is None:
            raise EbbtideError("The dream ended without a report.")
        return report

    @iterate
    def runs(self) -> Items[Run]:
        """Iterates over upkeep's runs, newest first."""
        request = pb.ListRunsRequest(namespace=self.namespace)
        while True:
            page = yield Rpc(request, retry=True)
            for run in page.runs:
                yield Emit(decode(Run, run))
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    @call
    def undo(self, run_id: str) -> Plan[Undone]:
        """Reverses a run, but for what has changed since."""
        request = pb.UndoRunRequest(namespace=self.namespace, id=run_id)
        return decode(Undone, (yield Rpc(request, retry=True, long=True)))

    @call
    def policy(self) -> Plan[Policy]:
        request = pb.GetPolicyRequest(namespace=self.namespace)
        return decode(Policy, (yield Rpc(request, retry=True)).policy)

    @call
    def update_policy(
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
    ) -> Plan[Policy]:
        """Changes what is given. `max_active=0` lifts the cap."""
        request = pb.UpdatePolicyRequest(
            namespace=self.namespace,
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
        )
        return decode(Policy, (yield Rpc(request, retry=True)).policy)
