"""The discovery messages that make a camera a device in Home Assistant."""

import hashlib
from importlib.metadata import version
from typing import Any, get_args

import msgspec

from ...stream.messages import EventType
from ...stream.sockets.requests import CameraInfo


class Discovery:
    """`configs` holds a retained payload for each topic. `base` is the start of the camera's own topics."""

    def __init__(self, base: str, camera: CameraInfo) -> None:
        node = f"irwatch_{_identifier(base)}"
        shared = {
            "availability_topic": f"{base}/availability",
            "device": {"identifiers": [node], "name": camera.status.camera, "manufacturer": "irwatch"},
            "origin": {"name": "irwatch", "sw_version": version("irwatch")},
        }
        self.topic_filter = f"homeassistant/+/{node}/+/config"
        self.configs = {
            f"homeassistant/{component}/{node}/{name}/config": msgspec.json.encode(
                {"unique_id": f"{node}_{name}", **shared, **config}
            )
            for (component, name), config in _entities(base, camera).items()
        }


def _entities(base: str, camera: CameraInfo) -> dict[tuple[str, str], dict[str, Any]]:
    def entity(name: str, topic: str, **options: object) -> dict[str, Any]:
        return {"name": name, "state_topic": f"{base}/{topic}", **options}

    entities = {
        ("event", "event"): entity("Event", "event", event_types=get_args(EventType), qos=1),
        ("image", "snapshot"): {"name": "Snapshot", "image_topic": f"{base}/snapshot"},
        ("sensor", "last_event"): entity(
            "Last event",
            "last_event",
            value_template="{{ value_json.text[:255] }}",
            json_attributes_topic=f"{base}/last_event",
            icon="mdi:cctv",
        ),
        ("switch", "armed"): entity(
            "Armed", "armed", command_topic=f"{base}/armed/set", qos=1, icon="mdi:shield"
        ),
        ("binary_sensor", "tampered"): entity("Tampered", "tampered", device_class="tamper"),
        ("binary_sensor", "online"): entity(
            "Online",
            "state",
            value_template="{{ 'ON' if value == 'online' else 'OFF' }}",
            device_class="connectivity",
            entity_category="diagnostic",
        ),
        ("binary_sensor", "store"): entity(
            "Event store", "store_failing", device_class="problem", entity_category="diagnostic"
        ),
    }
    for line in camera.rules.lines:
        for direction in ("forward", "backward"):
            entities["sensor", f"{direction}_{_identifier(line)}"] = entity(
                f"{line} {direction}",
                f"lines/{line}/{direction}",
                state_class="total_increasing",
                icon="mdi:counter",
            )
    return entities


def _identifier(name: str) -> str:
    """Discovery topics allow only ASCII letters and digits, and two names must never share one."""
    return hashlib.sha256(name.encode()).hexdigest()[:12]
