"""Another project's server, in a throwaway environment and kept on loopback."""

import os
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from benchmarks.timing import check
from benchmarks.wire import Wire
from tests.support.installation import free_port, wait_for

UV = Path(sys.executable).with_name("uv")


class Program(ABC):
    health: str

    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        subprocess.run([UV, "venv", "-q", "--python", sys.executable, folder], check=True)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @abstractmethod
    def command(self) -> list[str]:
        """What starts it, without its host and port."""

    @abstractmethod
    def settings(self) -> dict[str, str]:
        """Its environment variables."""

    def install(self, *arguments: str | Path) -> None:
        install = [UV, "pip", "install", "-q", "--python", self.folder, *arguments]
        subprocess.run(install, cwd=self.folder, check=True)

    def start(self) -> float:
        """The seconds until it is healthy."""
        # Whatever it might still fetch from elsewhere goes to a port where nothing listens.
        nowhere = f"http://127.0.0.1:{free_port()}"
        proxies = {"HTTP_PROXY": nowhere, "HTTPS_PROXY": nowhere, "NO_PROXY": "127.0.0.1"}
        basics = {"PATH": f"{self.folder}/bin:{os.defpath}", "HOME": str(self.folder)}
        log, started = self.folder / "log", time.perf_counter()
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [*self.command(), "--host", "127.0.0.1", "--port", str(self.port)],
                env=basics | proxies | self.settings(),
                cwd=self.folder,
                stdout=output,
                stderr=output,
            )
        wait_for(lambda: self.process.poll() is not None or self._is_healthy(), timeout=600)
        check(self.process.poll() is None, f"{self.folder.name} ended:\n{log.read_text()[-3000:]}")
        return time.perf_counter() - started

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def processes(self) -> list[psutil.Process]:
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def _is_healthy(self) -> bool:
        with suppress(OSError):
            return bool(Wire(self.port, "").open("GET", self.health).read())
        return False
