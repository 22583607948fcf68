"""The labelling page, with its rulings and agreement views."""

from bugstudy.web.server import LabellingPage, label

__all__ = ["LabellingPage", "label"]
