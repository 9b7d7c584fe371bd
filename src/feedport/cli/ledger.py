from typing import TYPE_CHECKING, Annotated

import typer

from feedport.cli.output import CONTROLS, say, warn

if TYPE_CHECKING:
    from feedport.app import Storage

# What a spreadsheet would run as a formula. A plain number with a sign is not one.
FORMULA = r"^(?:[=@]|[+-].*[^0-9 ])"


def balances(member: Annotated[str | None, typer.Option(help="Only this member's, by ID.")] = None) -> None:
    """Print every account's balance as CSV."""
    from feedport.app import open_home

    print_balances(open_home(), member and member.encode(errors="replace").decode())


def verify() -> None:
    """Prove from the stored data that nothing was lost, doubled or damaged."""
    from feedport.app import open_home

    if not print_verdicts(open_home()):
        warn("The stored data is not sound. Stop posting, and restore the home folder from a backup.")
        raise typer.Exit(1)


def print_balances(storage: "Storage", member: str | None = None) -> None:
    from feedport.actions import ledger

    say("member,scheme,balance")
    for page in ledger.balances(storage, member):
        as_text = page["member"].str.replace(FORMULA, "'$0").str.replace_all(CONTROLS, "\ufffd")
        print(page.with_columns(as_text).write_csv(include_header=False), end="", flush=True)


def print_verdicts(storage: "Storage") -> bool:
    from feedport.actions import ledger

    is_sound = True
    for verdict in ledger.verify(storage):
        say(f"{'FAILED' if verdict.faults else 'ok':6}  {verdict.claim}")
        for fault in verdict.faults:
            say(f"        {fault}")
        is_sound &= not verdict.faults
    return is_sound
