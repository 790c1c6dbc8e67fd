"""`ime models`: listing models and their versions, restoring a version, and deleting."""

from dataclasses import asdict

import click

from dashboard.cli.common import (
    format_option,
    json_text,
    open_catalogue,
    open_database,
    open_service,
    table_text,
    tell,
)

STATES = {"ready": "ready", "unbuilt": "built on first use", "damaged": "cannot be opened"}


@click.group("models", invoke_without_command=True)
@format_option("table", "json")
@click.pass_context
def command(context: click.Context, output_format: str) -> None:
    """List the models. The first is the default."""
    if context.invoked_subcommand:
        return
    entries = open_catalogue().models()
    if output_format == "json":
        click.echo(json_text([asdict(entry) for entry in entries]))
        return
    rows = []
    for entry in entries:
        unmarked = entry.synthetic and "synthetic" not in entry.title.lower()
        title = f"{entry.title} (synthetic, for demonstration)" if unmarked else entry.title
        rows.append([entry.name, title, entry.learner, entry.version or "", STATES[entry.state]])
    click.echo(table_text(rows, ["Name", "Title", "Learner", "Version", "State"]))
    for entry in entries:
        if entry.problem:
            tell(entry.problem)


@command.command("versions")
@click.argument("name")
@format_option("table", "json")
def print_versions(name: str, output_format: str) -> None:
    """List a model's versions, most recently trained first."""
    from dashboard.model_versions import load_usage
    from explainers.models.versions import describe_target, list_versions

    catalogue = open_catalogue()
    summaries = list_versions(catalogue.store, name)
    if not summaries and not catalogue.awaits_build(name):
        catalogue.folder(name)  # raises the refusal that lists the models
    database = open_database(allow_read_only=True)
    usages = [load_usage(database, name, summary.version) for summary in summaries]
    if output_format == "json":
        documents = [
            asdict(summary)
            | asdict(usage)
            | {
                "target": describe_target(summary.target),
                "trained_at": summary.trained_at and summary.trained_at.isoformat(),
            }
            for summary, usage in zip(summaries, usages, strict=True)
        ]
        click.echo(json_text(documents))
        return
    rows = [
        [
            summary.version,
            "current" * summary.is_current,
            f"{summary.trained_at:%Y-%m-%d %H:%M}" if summary.trained_at else "",
            summary.title or STATES["damaged"],
            describe_target(summary.target),
            str(usage),
        ]
        for summary, usage in zip(summaries, usages, strict=True)
    ]
    click.echo(
        table_text(rows, ["Version", "State", "Trained (UTC)", "Title", "Outcome", "Used by"])
    )


@command.command("restore")
@click.argument("name")
@click.argument("version")
def restore_model_version(name: str, version: str) -> None:
    """Make an earlier version current again. No version is deleted."""
    from dashboard.db.audit import COMMAND_LINE
    from dashboard.model_versions import restore_version

    service = open_service()
    restore_version(service, open_database(), COMMAND_LINE, name, version)
    tell(f"{name} is now version {version}: {service.entry(name).title}.")


@command.command()
@click.argument("name")
@click.confirmation_option(prompt="Delete every version of this model, and its cohort, for good?")
def delete(name: str) -> None:
    """Delete a model. Evaluations keep the explanations that were shown."""
    from dashboard.db.audit import COMMAND_LINE, audit

    database = open_database()
    open_service().delete(name)
    with database.write() as session:
        audit(session, COMMAND_LINE, "deleted model", name)
    tell(f"Deleted {name}.")
