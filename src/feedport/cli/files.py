import sys
from pathlib import Path
from typing import Annotated

import typer

from feedport.cli.options import DryRun, Json, Response
from feedport.cli.output import progress_bar, say_json_lines, warn
from feedport.core.errors import PassingFault, WrongCall


def run(
    integration: Annotated[str, typer.Argument(help="The integration's name.")],
    files: Annotated[list[Path] | None, typer.Argument(exists=True, dir_okay=False, help="The files to run.")] = None,
    dry_run: DryRun = False,
    response: Response = None,
    json: Json = False,
) -> None:
    """Run files, or pick up from the integration's input when none is named. A stopped run resumes."""
    from feedport.actions import posting
    from feedport.app import open_home
    from feedport.cli.reports import Reporter

    _check_response(response, files or [])
    storage = open_home()
    reporter = Reporter(storage, json, response)
    with progress_bar() as progress:
        if not files:
            reporter.report(posting.pick_up(storage, integration, dry_run=dry_run, progress=progress))
        for file in files or ():
            try:
                reporter.report(posting.run_file(storage, integration, file, dry_run=dry_run, progress=progress))
            except PassingFault as fault:
                reporter.report([fault])
    raise typer.Exit(int(reporter.has_failed))


def _check_response(response: Path | None, files: list[Path]) -> None:
    if response is None:
        return
    if len(files) > 1 and (not response.is_dir() or len({file.name for file in files}) < len(files)):
        remedy = "Name a folder that exists, and files with different names."
        raise WrongCall("it cannot hold the responses to all these files", at=str(response), remedy=remedy)
    for file in files:
        target = response / file.name if response.is_dir() else response
        if target.exists() and any(map(target.samefile, files)):
            raise WrongCall("the response would replace the file itself", at=str(target), remedy="Name another path.")


def check(
    template: Annotated[str, typer.Argument(help="The template's name.")],
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="The file to read.")],
    partner: Annotated[str | None, typer.Option(help="Read dates in this partner's time zone.")] = None,
) -> None:
    """Print a file's valid rows as JSON Lines, and its problems on standard error. Nothing is posted."""
    from feedport.actions import checking
    from feedport.app import open_home
    from feedport.cli.reports import described

    valid = invalid = 0
    for checked in checking.check(open_home(), template, file, partner):
        for rows in checked.rows.iter_slices(10_000):
            say_json_lines(rows.write_ndjson())
        if checked.rejected.height:
            print(described(checked.rejected, checked.file_name).str.join("\n").item(), file=sys.stderr)
        valid, invalid = valid + checked.rows.height, invalid + checked.rejected.height
    if invalid:
        warn(f"{file.name}: {invalid:,} of {valid + invalid:,} rows are invalid.")
