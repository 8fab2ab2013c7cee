"""Events, snapshots, health and arming over MQTT, announced to Home Assistant."""

from .bridge import bridge_mqtt

__all__ = ["bridge_mqtt"]
