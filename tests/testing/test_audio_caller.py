import asyncio

import numpy as np

from segue.agent.model import AudioFormat
from segue.audio.pcm import Pcm
from segue.testing.audio_caller import AudioCaller


async def test_a_recording_too_short_to_resample_does_not_hang_the_call():
    phone = AudioCaller(None, AudioFormat.model_validate("pcmu"))
    async with asyncio.timeout(30):
        await phone.say(Pcm(np.ones(1, np.int16), 48000))
    assert phone.stopped_at is None
