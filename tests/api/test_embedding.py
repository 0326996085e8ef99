import os
import re
import subprocess
import sys
from pathlib import Path

GUIDE = Path(__file__).parents[2] / "docs" / "embedding.md"


def test_the_guides_client_handles_a_full_queue_and_a_timeout(
    limited_server, start_request, make_random_3sat, wait_until
):
    program = "".join(re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL))
    program += """
auction = {"bids": [{"id": "a\\u2028b\\x85c", "price": 1, "goods": ["x"]}]}
print(ascii(follow(auction, 30, lambda solution: False)["winners"]))
"""
    # A named solver has no forecast, so the wait that the server asks for is short with any model.
    blocking_requests = [start_request("/solve?solver=kissat", make_random_3sat(900)) for _ in range(2)]
    wait_until(lambda: limited_server.get_metric("waiting_requests"))
    settings = {
        "HARDCAST_URL": str(limited_server.client.base_url),
        "HARDCAST_TOKEN": "sesame",
        "no_proxy": "127.0.0.1",
    }
    command = [sys.executable, "-uc", program]
    with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.PIPE, text=True) as client:
        forecast, rejection = client.stdout.readline(), client.stdout.readline()
        for request in blocking_requests:
            request.close()
        output = client.stdout.read()
    assert client.returncode == 0
    assert forecast.startswith("chance of clearing in 30 s")
    assert rejection.startswith("busy: retry after")
    assert "solved: award ['b1', 'c1'] for 12.25" in output
    assert "timeout: hold" in output
    assert "stopped early: hold" in output
    assert ascii(["a\u2028b\x85c"]) in output
    wait_until(lambda: not limited_server.list_solver_processes())
