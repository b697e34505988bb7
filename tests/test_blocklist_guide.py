"""The blocklist guide's server picks up a patch that the command line applies while it runs."""

import os
import re
import subprocess
from pathlib import Path


def test_the_server_sees_a_patch_after_a_refresh(tmp_path, monkeypatch):
    guide = (Path(__file__).parents[1] / "docs/guides/blocklist.md").read_text()
    commands, server = ("".join(re.findall(rf"```{kind}\n(.*?)```", guide, re.DOTALL)) for kind in ["sh", "python"])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(os.environ["COUCAL_PROGRAM"]).parent), prepend=os.pathsep)
    subprocess.run(["bash", "-euc", commands], check=True)
    names = {}
    exec(server, names)  # noqa: S102, the project's own guide
    blocklist = names["blocklist"]

    back_to_monday = "coucal diff tuesday.coucal monday.coucal -o back.patch; coucal apply blocked.coucal back.patch"
    subprocess.run(["bash", "-euc", back_to_monday], check=True)
    assert "track.example" not in blocklist.names
    blocklist.refresh()
    assert "track.example" in blocklist.names
    assert "spam.example" not in blocklist.names
