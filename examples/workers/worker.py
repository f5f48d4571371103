# A guard that works cold, prestarted or as a worker: one line in, one line out.
import json
import sys

for line in sys.stdin.buffer:
    event = json.loads(line)
    answer = {"id": event.get("id"), "decision": "pass"}
    if "sudo" in str(event["payload"]["args"]):
        answer.update(decision="deny", reason="sudo is not allowed")
    print(json.dumps(answer), flush=True)
