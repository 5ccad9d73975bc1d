import json
import os

X = json.loads(os.environ.get("QX", "{}"))
