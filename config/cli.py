"""The `skillhall` command. Each server command imports what it needs, so the others start fast."""

import os
import sys
from typing import Annotated

import typer

from apps.client import cli as client
from apps.core.queues import Queue
from config import environment
from config.operations import cli as operations
from config.runtime import heap
from config.runtime.errors import exit_on_setup_error
from config.runtime.roles import Worker
from config.runtime.supervisor import Supervisor

SERVING = "Run the server"
MANAGING = "Manage the server"
MANAGEMENT_COMMANDS = {
    "create-tenant": "Make a tenant and its owner.",
    "create-account": "Add a person to a tenant.",
    "create-token": "Print a new API token for an account.",
    "login-link": "Print a one-time sign-in link.",
    "try-learning": "Try a profile's model as a reviewer, on labelled conversations.",
    "migrate": "Bring the database up to date, as `up` does.",
}

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")]

app = typer.Typer(
    help="A backoffice for an organization's AI assistants.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


@app.command(rich_help_panel=SERVING)
def up(host: Host = environment.DEFAULT_HOST, port: Port = environment.DEFAULT_PORT) -> None:
    """Migrate, then run everything until Ctrl-C."""
    from config.runtime.up import up

    environment.master_keys()  # Refuses a malformed one now, and not at its first use.
    up(host, port)


@app.command(rich_help_panel=SERVING)
def web(host: Host = environment.DEFAULT_HOST, port: Port = environment.DEFAULT_PORT) -> None:
    """Run only the web server."""
    from config.runtime.network import check_port
    from config.runtime.web import serve

    check_port(host, port)
    _check_services()
    environment.remember_address(host, port)
    _check_release()
    serve(host, port)


@app.command(rich_help_panel=SERVING)
def worker(
    queue: Annotated[Queue | None, typer.Option(help="Serve one queue instead of both.")] = None,
) -> None:
    """Run only the workers."""
    from config.runtime.binaries import install_bubblewrap

    _check_services()
    _check_release()
    install_bubblewrap()
    with Supervisor() as supervisor:
        supervisor.start(*map(Worker, [queue] if queue else Queue))
        supervisor.wait_for_signal()


@app.command(rich_help_panel=SERVING)
def beat() -> None:
    """Run only the scheduler. An installation needs exactly one."""
    _check_services()
    _check_release()
    from config.runtime.worker import beat

    beat()


def run_management_command(context: typer.Context) -> None:
    from config.runtime.checks import check_database

    name = str(context.info_name).replace("-", "_")
    if {"-h", "--help"}.isdisjoint(context.args):
        check_database(migrated=name != "migrate")
        if name == "migrate":
            from config.runtime.prepare import prepare_to_migrate

            prepare_to_migrate()
    _run_django([name, *context.args])


for name, summary in MANAGEMENT_COMMANDS.items():
    app.command(
        name,
        help=summary,
        rich_help_panel=MANAGING,
        add_help_option=False,
        context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    )(run_management_command)

for command in (operations.backup, operations.restore, operations.rotate_key, operations.doctor):
    app.command(rich_help_panel=MANAGING)(command)

client.register(app)


def main(*, with_django_commands: bool = False) -> None:
    # Not setdefault: a shell that is set up for another Django project must not redirect us.
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    heap.collect_rarely()
    with exit_on_setup_error(status=1):
        if with_django_commands and not _names_own_command(sys.argv[1:]):
            _run_django(sys.argv[1:])
        else:
            app()


def _names_own_command(arguments: list[str]) -> bool:
    # To a Django developer, `manage.py check` checks the project and not a skill's files.
    return bool(arguments) and arguments[0] in typer.main.get_group(app).commands.keys() - {"check"}


def _run_django(arguments: list[str]) -> None:
    from django.core.management import execute_from_command_line

    execute_from_command_line([sys.argv[0], *arguments])


def _check_services() -> None:
    from config.runtime import checks

    environment.master_keys()
    checks.check_database()
    checks.check_redis()


def _check_release() -> None:
    """It reads the settings, which keep the address that is remembered by then."""
    import django

    from config.operations import releases

    django.setup()
    releases.require_current()
