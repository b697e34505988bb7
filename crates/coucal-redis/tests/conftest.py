"""Real servers on 127.0.0.1. ci/redis sets COUCAL_MODULE and COUCAL_SERVERS."""

import os
import random
import socket
import subprocess
import time
from pathlib import Path

import pytest
import redis

SERVERS = os.environ["COUCAL_SERVERS"].split(":")
BEGIN = b"coucal CF dump, version 1"


def wait_for(condition):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        try:
            if condition():
                return
        except (redis.ConnectionError, redis.BusyLoadingError):
            pass
        time.sleep(0.02)
    pytest.fail("timed out")


def free_port():
    """A port that is free, with its cluster port 10,000 higher. Both are below those of outgoing connections."""
    while True:
        port = random.randrange(11_000, 21_000)
        try:
            with socket.create_server(("127.0.0.1", port)), socket.create_server(("127.0.0.1", port + 10_000)):
                return port
        except OSError:
            continue


def items(first, last):
    return [f"item:{n}" for n in range(first, last)]


class Server:
    def __init__(self, program, folder, options, module_arguments, earlier_options):
        self.program, self.folder, self.port = program, folder, free_port()
        self.options, self.module_arguments = list(options), module_arguments
        self.earlier_options = earlier_options
        self.client = redis.Redis("127.0.0.1", self.port, protocol=2, retry=None)
        self.call = self.client.execute_command

    def start(self):
        command = [self.program, "--bind", "127.0.0.1", "--port", str(self.port), "--logfile", "log"]
        command += ["--save", "", "--enable-debug-command", "yes", "--repl-diskless-sync-delay", "0"]
        command += self.earlier_options
        command += ["--loadmodule", os.environ["COUCAL_MODULE"], *self.module_arguments, *self.options]
        self.process = subprocess.Popen(command, cwd=self.folder)
        wait_for(lambda: self.process.poll() is not None or self.client.ping())
        assert self.process.poll() is None, (self.folder / "log").read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.client.connection_pool.disconnect()

    def raw(self, line, protocol=2):
        """The bytes of the reply to one command."""
        with socket.create_connection(("127.0.0.1", self.port)) as connection:
            connection.sendall(f"HELLO {protocol}\r\nECHO <<\r\n{line}\r\nQUIT\r\n".encode())
            replies = connection.makefile("rb").read()
        return replies.split(b"<<\r\n")[1].removesuffix(b"+OK\r\n").decode().strip().replace("\r\n", " ")

    def info(self, key):
        reply = self.call("COUCAL.INFO", key)
        return {name.decode(): value for name, value in zip(reply[::2], reply[1::2])}

    def dump(self, key):
        pairs = [self.call("CF.SCANDUMP", key, 0)]
        while pairs[-1][0] != 0:
            pairs.append(self.call("CF.SCANDUMP", key, pairs[-1][0]))
        assert pairs.pop() == [0, None]
        return pairs

    def load(self, key, pairs):
        for cursor, chunk in pairs:
            self.call("CF.LOADCHUNK", key, cursor, chunk)

    def holds(self, key, wanted):
        return all(self.call("CF.MEXISTS", key, *wanted))


@pytest.fixture(params=SERVERS, ids=lambda path: Path(path).parts[-3])
def program(request):
    return request.param


@pytest.fixture
def launch(program, tmp_path):
    """Starts servers, and fails the test if one of them has died by its end."""
    servers = []

    def launch(*options, module_arguments=(), files=None, earlier_options=()):
        folder = tmp_path / str(len(servers))
        folder.mkdir()
        for name, content in (files or {}).items():
            (folder / name).write_bytes(content)
        servers.append(Server(program, folder, options, module_arguments, earlier_options))
        servers[-1].start()
        return servers[-1]

    yield launch
    dead = [(server.folder / "log").read_text() for server in servers if server.process.poll() is not None]
    for server in servers:
        server.kill()
    assert not dead


@pytest.fixture
def server(launch):
    return launch()
