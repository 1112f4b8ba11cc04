"""A real PostgreSQL cluster on loopback, in a folder that goes with it."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path


def _programs():
    if found := shutil.which("pg_ctl"):
        return Path(found).resolve().parent
    packaged = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    assert packaged, "These tests need PostgreSQL's server programs: pg_ctl was not found."
    return packaged[-1].parent


class Cluster:
    def __enter__(self):
        self._bin, self._numbers = _programs(), itertools.count()
        self.folder = Path(tempfile.mkdtemp(prefix="segue-postgres-", dir="/tmp"))
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as unused:
            self.port = unused.getsockname()[1]
        self._run("initdb", "-D", "data", "-U", "segue", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c max_connections=200"
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-t", "300", "-o", options)

    def stop(self):
        """As a crash would: with no goodbye to its clients."""
        self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate", "-t", "300")

    def new_database(self):
        import psycopg  # Only the tests that are marked `services` need it installed.

        name = f"test{next(self._numbers)}"
        server = f"postgresql://segue@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self._bin / program, *arguments],
            cwd=self.folder,
            user=self._user,
            env={"LC_ALL": "C"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
