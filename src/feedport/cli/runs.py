from pathlib import Path
from typing import Annotated

import typer

from feedport.cli.options import DryRun, Json, Response, RunId
from feedport.cli.output import progress_bar, say, say_json, say_table
from feedport.core.errors import WrongCall

app = typer.Typer(help="Look at runs, and run their files again.", no_args_is_help=True)


@app.command("list")
def list_runs(
    integration: Annotated[str | None, typer.Option(help="Only this integration's.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="The most runs to list.")] = 50,
    json: Json = False,
) -> None:
    """List runs, newest first."""
    from feedport.actions import history
    from feedport.app import open_home
    from feedport.cli.reports import as_json

    runs = history.list_runs(open_home(), integration=integration, limit=limit)
    if json:
        for run in runs:
            say_json(as_json(run))
        return
    rows: list[tuple[object, ...]] = [
        ("RUN", "STARTED (UTC)", "INTEGRATION", "FILE", "STATUS", "ROWS", "POSTED", "REJECTED")
    ]
    for run in runs:
        note = " (dry run)" if run.dry_run else " (hand-back waiting)" if run.waiting else ""
        status, started = run.status + note, f"{run.started_at:%F %T}"
        rows.append((run.id, started, run.integration, run.file_name, status, run.rows, run.posted, run.rejected))
    say_table(rows)


@app.command()
def show(
    run_id: RunId,
    limit: Annotated[int, typer.Option(min=0, help="The most rejected rows to show; 0 for all.")] = 50,
    response: Response = None,
    original: Annotated[Path | None, typer.Option(help="Write the file as it came to this path.")] = None,
    json: Json = False,
) -> None:
    """Show a run, and why each rejected row did not post."""
    from feedport.actions import history
    from feedport.app import open_home
    from feedport.cli.reports import show_run

    if response and original and response.absolute() == original.absolute():
        raise WrongCall("the original would replace the response", at=str(response), remedy="Give each its own path.")
    storage = open_home()
    run = history.require_run(storage, run_id)
    for save, path in ((history.save_response, response), (history.save_original, original)):
        if path:
            save(storage, run, path / run.file_name if path.is_dir() else path)
    show_run(storage, run, limit or run.rejected, wants_json=json)


@app.command()
def logs(run_id: RunId) -> None:
    """Print what happened in a run."""
    from feedport.actions import history
    from feedport.app import open_home

    storage = open_home()
    for line in history.logs(storage, history.require_run(storage, run_id)):
        say(f"{line.at:%FT%TZ} {line.level:7} {line.message}")


@app.command()
def reprocess(
    run_id: RunId,
    dry_run: DryRun = False,
    response: Response = None,
    json: Json = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Try the rejected rows of a run's file again, on the newest revisions. An unfinished run resumes instead."""
    from feedport.actions import history, posting
    from feedport.app import open_home
    from feedport.cli.reports import Reporter

    storage = open_home()
    reporter, run = Reporter(storage, json, response), history.require_run(storage, run_id)
    if not yes and not dry_run:
        typer.confirm(f"Post every row of {run.file_name} that has not posted and now can?", abort=True, err=True)
    with progress_bar() as progress:
        reporter.report(posting.reprocess(storage, run_id, dry_run=dry_run, progress=progress))
    raise typer.Exit(int(reporter.has_failed))
