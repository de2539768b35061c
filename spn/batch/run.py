"""Running a batch: checking its options, analysing each file, and writing the outputs."""

import functools
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, nullcontext
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path

from spn.batch.formats import flat
from spn.batch.inputs import Inputs, as_paths, failure
from spn.batch.job import Job, Outcome, Request
from spn.batch.journal import Journal, open_journal, progress_file
from spn.batch.provenance import command_line, metadata_by_file, remarks_on, with_digest
from spn.errors import InputError, OutputError, SpnError
from spn.media.files import PassedOver
from spn.report.case import Case
from spn.report.contents import Exhibit, Paperwork, Report
from spn.report.maps import MAP, marked
from spn.report.selection import most_pictured, pictured
from spn.report.text import Row
from spn.storage import StrPath, check_writable, write_atomically

# A file is skipped after this many runs have died on it. Otherwise one that crashes a decoder, or
# exhausts the memory, would end every resumed run.
MOST_DEATHS = 3
# The options that the command in a report repeats.
_REPEATED = ("output", "probability", "results", "resume", "scheduler")

Stages = Callable[[str, int, int], None]
Runner = Callable[[Iterable[Request]], Iterator[tuple[Request, Outcome]]]


@dataclass(frozen=True)
class BatchRun:
    """One job for many files, as the command line runs it. Nothing is done until `run` or `stream`.

    Attributes:
        job: An `IdentifyJob`, `LocalizeJob`, `VerifyJob` or `ClusterJob`.
        paths: Files, or folders of them.
        output: A PNG, or a folder of them, for the maps of `localize` and `verify`.
        probability: The same for the probability maps of `localize`.
        report: The HTML page to write.
        case: The report's case, exhibit, examiner and device.
        note: Further text for the top of the report.
        hide_photos: Keep the photos' content out of the report.
        results: A `.csv` or `.jsonl` file that gets each row as soon as it is known.
        resume: Continue the batch in `results`, if there is one.
        scheduler: The address of a Dask scheduler whose workers are to do the work.
        force: Replace existing outputs.

    Examples:
        >>> batch = BatchRun(VerifyJob("alpha.sig"), "edited/pasted.jpg", results="rows.csv")
        >>> rows = batch.run()
        >>> Path("rows.csv").read_text().split(",")[:3]
        ['file', 'sha256', 'verdict']
    """

    job: Job
    paths: StrPath | Iterable[StrPath]
    _: KW_ONLY
    output: StrPath | None = None
    probability: StrPath | None = None
    report: StrPath | None = None
    case: Case = field(default_factory=Case)
    note: str = ""
    hide_photos: bool = False
    results: StrPath | None = None
    resume: bool = False
    scheduler: str | None = None
    force: bool = False

    def run(self) -> list[Row]:
        """Do all the work, and write the outputs.

        Returns:
            One dictionary for each input, as `--json` would print it. It has `file`, and either
                `error` or the fields of the result.

        Raises:
            SpnError: The options, cameras, signatures or outputs cannot be used. An input that
                fails raises nothing, and gets a row with an `error`.
        """
        return list(self.stream())

    def stream(
        self,
        progress: Stages | None = None,
        passed_over: Callable[[list[PassedOver]], object] | None = None,
    ) -> Generator[Row, None, None]:
        """Do the work one input at a time. The report is written after the last row is taken.

        Args:
            progress: Called with the name of a stage, the steps done, and their total.
            passed_over: Called before the first row with the entries of the folders that are not
                analysed. Each has a `file` and a `reason`.

        Yields:
            The rows that `run` returns, each as soon as it is known.

        Raises:
            SpnError: As for `run`.

        Examples:
            >>> for row in BatchRun(VerifyJob("alpha.sig"), ["missing.jpg"]).stream():
            ...     print(row["error"])
            missing.jpg could not be read: No such file or directory
        """
        with ExitStack() as resources:
            execution = _Execution(self, resources, progress or (lambda *_: None))
            if passed_over:
                passed_over(execution.inputs.passed_over)
            yield from execution.rows()


class _Execution:
    """One run of a `BatchRun`. The constructor checks everything, and `rows` does the work."""

    def __init__(self, batch: BatchRun, resources: ExitStack, progress: Stages) -> None:
        # The job is copied, which drops what an earlier run cached: the files may have changed.
        self.batch, self.job, self.progress = batch, replace(batch.job), progress
        self.paperwork = Paperwork(
            batch.report, batch.case, batch.note, batch.hide_photos, batch.force
        )
        _check_options(batch)
        self.paperwork.check()
        output = Path(batch.output) if batch.output else None
        probability = Path(batch.probability) if batch.probability else None
        maps = [path for path in (output, probability) if path]
        self.inputs = Inputs(
            as_paths(batch.paths), videos=self.job.videos, also_read=self.job.load(), maps=maps
        )
        self._check_outputs()
        self.destination = self.inputs.destinations(output, self.job.drawing_suffix)
        self.probability_file = self.inputs.destinations(probability, self.job.probability_suffix)
        self.summaries: list[Row] = []
        self.exhibits: dict[str, Exhibit] = {}
        self.resumed = 0
        # These are hashed now, so that the report names what was used even if the files change.
        self.sources = self.job.sources if batch.report else []

        self.runner: Runner = self._here
        if batch.scheduler:
            from spn.batch.workers import Workers

            workers = Workers(batch.scheduler, self.job, self.job.identity())
            self.runner = resources.enter_context(closing(workers)).outcomes
        self.journal: Journal | None = None
        if batch.results:
            results = Path(batch.results)
            identity = self.job.identity() | {
                "input paths": repr(sorted(map(str, self.inputs.paths))),
                "-o": str(output),
            }
            identity |= {"--probability": str(probability)} if probability else {}
            self.journal = resources.enter_context(
                open_journal(results, self.job, identity, resume=batch.resume, force=batch.force)
            )

    def rows(self) -> Iterator[Row]:
        for row in self._old_and_new_rows():
            if self.batch.report:
                self.summaries.append(flat(self.job, row))
            yield row
        if self.batch.report:
            self._write_report()

    def _check_outputs(self) -> None:
        batch = self.batch
        named = batch.report, batch.results, batch.output, batch.probability
        outputs = [Path(path) for path in named if path]
        outputs += [progress_file(Path(batch.results))] if batch.results else []
        outputs += self.job.check_outputs(force=batch.force)
        if len({path.resolve() for path in outputs}) < len(outputs):
            raise OutputError(
                "--report, --results, --probability and -o each need a path of their own"
            )
        for path in outputs:
            self.inputs.protect(path)

    def _old_and_new_rows(self) -> Iterator[Row]:
        pending = Counter(self.inputs.files)
        for row in self.journal.rows() if self.journal else ():
            pending[Path(row["file"])] -= 1
            self.resumed += 1
            yield row
        for row in self.inputs.failures:
            yield self._recorded(row)

        # A large batch gets its pictures afterwards, when it is known which files matter.
        illustrate = bool(self.batch.report) and len(self.inputs.files) <= most_pictured(
            self.job.command
        )
        requests = []
        for file in pending.elements():
            try:
                draw = self._may_draw(self.destination(file))
                with_probability = self._may_draw(self.probability_file(file))
            except SpnError as error:
                yield self._recorded(failure(file, error))
            else:
                name = self.inputs.name(file)
                requests.append(Request(file, name, draw, illustrate, with_probability))
        comparing = functools.partial(self.progress, "Comparing")
        self.job.analyse_together(self.inputs.files, comparing, force=self.batch.force)
        for request, outcome in self._outcomes("Analysing", requests):
            if outcome.exhibit:
                self.exhibits[str(request.file)] = outcome.exhibit
            yield self._recorded(self._with_drawing(request.file, outcome))

    def _outcomes(self, stage: str, requests: list[Request]) -> Iterator[tuple[Request, Outcome]]:
        self.progress(stage, 0, len(requests))
        for done, answer in enumerate(self.runner(requests), 1):
            yield answer
            self.progress(stage, done, len(requests))

    def _here(self, requests: Iterable[Request]) -> Iterator[tuple[Request, Outcome]]:
        searching = functools.partial(self.progress, "Searching")
        for request in requests:
            with (
                self.journal.working_on(request.file) if self.journal else nullcontext(0) as deaths
            ):
                if deaths < MOST_DEATHS:
                    outcome = self.job.attempt(request, searching)
                else:
                    cause = f"{request.file} was passed over: {deaths} runs died while analysing it"
                    outcome = Outcome(failure(request.file, cause))
            searching(0, 0)  # A search that ends early never reaches its total.
            yield request, outcome

    def _recorded(self, row: Row) -> Row:
        if self.journal:
            self.journal.add(row)
        return row

    def _may_draw(self, target: Path | None) -> bool:
        if target:
            check_writable(target, force=self.batch.force or self.batch.resume, kind=MAP)
        return bool(target)

    def _with_drawing(self, file: Path, outcome: Outcome) -> Row:
        if "error" in outcome.row or not self.job.drawing_suffix:
            return outcome.row
        try:
            saved = {"output": self._saved(outcome.drawing, self.destination(file))}
            if self.job.probability_suffix:
                saved["probability"] = self._saved(outcome.probability, self.probability_file(file))
        except SpnError as error:
            return failure(file, error)
        return outcome.row | saved

    def _saved(self, drawing: bytes, target: Path | None) -> str | None:
        if not target:
            return None
        # A run can be killed after writing a map and before its row. Resuming may replace that map,
        # but only with an identical one.
        png = marked(drawing)
        drawn = self.batch.resume and target.is_file() and target.read_bytes() == png
        write_atomically(target, png, force=self.batch.force or drawn, kind=MAP)
        return str(target)

    def _write_report(self) -> None:
        from spn.report.page import write_report

        batch, order = self.batch, {str(file): n for n, file in enumerate(self.inputs.files)}
        summaries = sorted(map(with_digest, self.summaries), key=lambda s: order.get(s["file"], -1))
        chosen = {s["file"]: s for s in pictured(self.job.command, summaries)}
        missing = [Path(file) for file in chosen if file not in self.exhibits]
        requests = [Request(file, self.inputs.name(file), illustrate=True) for file in missing]
        for request, (row, _, exhibit, _) in self._outcomes("Illustrating", requests):
            # The file may have changed since its row was written.
            first = chosen[str(request.file)]
            if exhibit and all(row.get(key) == first.get(key) for key in ("sha256", "verdict")):
                self.exhibits[str(request.file)] = exhibit
        report = Report(
            self.job.command,
            summaries,
            {file: self.exhibits[file] for file in chosen if file in self.exhibits},
            command_line(
                self.job.command,
                self.inputs.paths,
                self.job.arguments(),
                {name: getattr(batch, name) for name in _REPEATED} | self.paperwork.options(),
            ),
            self.job.settings(),
            self.sources,
            remarks_on(self.resumed, batch.scheduler),
            self.paperwork,
            self.inputs.passed_over,
            self.job.camera_sheets(),
            metadata_by_file(s["file"] for s in summaries if "error" not in s),
        )
        write_report(report)


def _check_options(batch: BatchRun) -> None:
    job = batch.job
    if batch.resume and not batch.results:
        raise InputError("--resume needs the --results file of the batch to continue")
    if batch.output and not job.drawing_suffix:
        raise InputError(f"{job.command} draws no maps, so it takes no output")
    if batch.probability and not job.probability_suffix:
        raise InputError(f"{job.command} has no probability map")
    if (batch.resume or batch.scheduler) and not job.divisible:
        raise InputError(
            f"{job.command} needs all photos at once, so it cannot be resumed or spread"
        )
