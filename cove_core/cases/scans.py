"""The words of images, laid out in lines so that they can serve as a source."""

from collections.abc import Sequence

from cove_core.cases.images import Image, load_images
from cove_core.policy import Policy
from cove_core.text.source import Source

_MIN_WORDS = 3


class Scan(Source):
    """One passage for each image. A span's metadata has the image's index and the box."""

    def __init__(self, images: Sequence[Image], policy: Policy) -> None:
        self.pictures = load_images(images, policy)
        pages = [picture.passage(policy, image=at) for at, picture in enumerate(self.pictures)]
        super().__init__(pages, policy.locale)

    def __bool__(self) -> bool:
        """A photo with a stray word or two is no document."""
        return len(self.text.split(maxsplit=_MIN_WORDS)) >= _MIN_WORDS
