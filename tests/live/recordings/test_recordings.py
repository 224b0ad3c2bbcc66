"""Holds the stand-in to what each real release answered."""

import unittest

from tools.standin.settings import RELEASES

from . import events
from .replay import differences


def recording(release):
    return events.load(events.DIRECTORY / f"{release}{events.SUFFIX}")


class Recordings(unittest.TestCase):
    def test_the_standin_answers_as_each_release_did(self):
        for release in RELEASES:
            with self.subTest(release):
                heading, recorded = recording(release)
                self.assertEqual(heading["release"], release)
                found = list(differences(heading, recorded))
                self.assertFalse(bool(found), "\n" + "\n".join(found[:20]))

    def test_the_comparison_tells_one_release_from_another(self):
        heading, recorded = recording("4.1.0")
        found = "\n".join(differences({**heading, "release": "3.5.0"}, recorded))
        for difference in (
            "-HTTP 200",
            "-location:",
            '- "Message":',
            "-Error: ",
            '-{"data":[1,{"n"',
        ):
            self.assertTrue(difference in found, f"{difference} did not show")
