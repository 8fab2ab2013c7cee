"""Answers each line of JSON, ["module.function", arguments...], with the function's result on one line."""

import importlib
import json
import sys

import cv2

cv2.setNumThreads(1)
answers, sys.stdout = sys.stdout, sys.stderr
for line in sys.stdin:
    name, *arguments = json.loads(line)
    module, function = name.split(".")
    result = getattr(importlib.import_module(f".{module}", __package__), function)(*arguments)
    print(json.dumps(result), file=answers, flush=True)
