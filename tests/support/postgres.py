"""A real PostgreSQL on loopback, in a folder of its own."""

import glob
import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from support.real import free_port

PASSWORD = "a-password-for-this-test"

_TOOLS = Path(__file__).parents[2] / ".tools" / "postgresql" / "bin"
_PLACES = [str(_TOOLS), *glob.glob("/usr/lib/postgresql/*/bin"), os.environ["PATH"]]
PG_CTL = shutil.which("pg_ctl", path=os.pathsep.join(_PLACES))
UNPRIVILEGED = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root


class Server:
    def __enter__(self):
        self._folder, self._port = Path(tempfile.mkdtemp()), free_port()
        self._numbers = itertools.count()
        (self._folder / "password").write_text(PASSWORD)
        if UNPRIVILEGED:
            shutil.chown(self._folder, UNPRIVILEGED)
        self._control("init", "-o", "-U rose -A scram-sha-256 --pwfile password -E UTF8 --no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        # -F is no fsync, which only a crash of the whole machine would need.
        self._control("start", "-l", "log", "-o", f"-F -h 127.0.0.1 -p {self._port} -k ''")

    def crash(self):
        self._control("stop", "-m", "immediate")

    def new_database(self):
        name = f"pool{next(self._numbers)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, database):
        return f"postgresql://rose:{PASSWORD}@127.0.0.1:{self._port}/{database}"

    def _control(self, *arguments):
        command = [PG_CTL, "--silent", "-D", "data", *arguments]
        subprocess.run(
            command, cwd=self._folder, user=UNPRIVILEGED, check=True, env={"LC_ALL": "C"}
        )
