"""What a reviewer must see of an untrusted change, read from its two trees alone."""

from sealrun.planning.review.change import ChangeReview

__all__ = ["ChangeReview"]
