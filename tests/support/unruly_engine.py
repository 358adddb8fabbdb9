"""An engine whose `echo` metric is seed + bonus, and which commits the fault that its parameters ask for."""

import json
import os
import subprocess
import sys
import time

played = 0


def answer(seed, fault, bonus):
    global played
    played += 1
    reply = {"seed": seed, "metrics": {"echo": seed + bonus, "even": seed % 2 == 0}}
    line = json.dumps(reply) + "\n"
    if fault == "crash" or (fault == "wears-out" and played > 40):
        print("out of cheese", file=sys.stderr, flush=True)
        os._exit(7)
    if fault == "quit":
        sys.exit(0)
    if fault == "helper":
        helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
        with open("pids", "a", encoding="utf-8") as file:
            print(os.getpid(), helper.pid, file=file)
    time.sleep({"hang": 100, "helper": 100, "slow": 0.1}.get(fault, 0))
    while fault == "babble":
        print("thinking", flush=True)
        time.sleep(0.01)
    while fault == "endless":
        sys.stdout.write("x" * 100_000)
    if fault == "stderr":
        sys.stderr.write("x" * 5000)
    return {
        "missing": "",
        "wrong-seed": json.dumps({**reply, "seed": 0}) + "\n",
        "text-seed": json.dumps({**reply, "seed": str(seed)}) + "\n",
        "no-seed": json.dumps({"metrics": reply["metrics"]}) + "\n",
        "repr": repr(reply) + "\n",
        "error": json.dumps({"seed": seed, "error": "no legal move", "log": ["stuck"]}) + "\n",
        "type": json.dumps({"seed": seed, "metrics": {"echo": 1, "even": 0.5}}) + "\n",
        "list": json.dumps({"seed": seed, "metrics": [1]}) + "\n",
        "two-replies": json.dumps({"seed": seed, "metrics": {"echo": 0}}) + "\n" + line,
        "repeat": "sending " + line + line,
        "chatter": f'{{"seed": {seed}, "level": "info"}}\n[1]\n\n{{ oops\nLoading... {line}',
        "windows": "\ufeff" + line.replace("\n", "\r\n"),
        "float-seed": json.dumps({**reply, "seed": float(seed)}) + "\n",
    }.get(fault, line)


for text in sys.stdin:
    request = json.loads(text)
    p = request["params"]
    lines = [
        answer(seed, p["fault"] if p["at"] in (0, seed) else "", p["bonus"]) for seed in request["seeds"]
    ]
    sys.stdout.buffer.write("".join(reversed(lines) if p["fault"] == "reversed" else lines).encode())
    sys.stdout.buffer.flush()
