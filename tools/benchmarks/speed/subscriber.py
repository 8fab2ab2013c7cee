"""Counts the detection messages at an endpoint until its source ends, and prints the number."""

import sys

import zmq

if __name__ == "__main__":
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.subscribe(b"")
        socket.connect(sys.argv[1])
        count = 0
        while b'"ended"' not in (parts := socket.recv_multipart())[1]:
            count += parts[0].startswith(b"detections/")
    print(count)
