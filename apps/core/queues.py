"""The workers' queues. The supervisor reads this too, so it imports nothing slow."""

from enum import StrEnum

# Scheduled work, which every worker takes beside its own queue.
UPKEEP = "upkeep"


class Queue(StrEnum):
    TURNS = "turns"
    BACKGROUND = "background"
