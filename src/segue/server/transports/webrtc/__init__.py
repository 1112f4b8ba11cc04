"""The Realtime protocol over WebRTC: events on a data channel, and audio and video on tracks.

`routes`, `signalling` and `start` load with the server. The rest need the `webrtc` extra.
"""
