import io

import av
import numpy as np

from irwatch.stream.video import VideoFile


def decode(content):
    with av.open(io.BytesIO(content)) as file:
        assert file.streams.video[0].codec_context.name == "h264"
        return [(frame.time, frame.to_ndarray(format="bgr24")) for frame in file.decode(video=0)]


def test_odd_and_changing_sizes_keep_their_times_and_colours(tmp_path):
    times = [5.0, 5.1, 5.2, 9.0]
    with VideoFile(tmp_path / "é.mp4", 10) as video:
        for time, shape in zip(times, [(63, 81), (63, 81), (128, 160), (63, 81)], strict=True):
            video.write(np.full((*shape, 3), (200, 100, 20), np.uint8), time)
    frames = decode((tmp_path / "é.mp4").read_bytes())
    assert [round(time + 5, 3) for time, _ in frames] == times
    for _, picture in frames:
        assert picture.shape == (64, 82, 3)
        assert np.abs(picture.astype(int) - (200, 100, 20)).max() < 8


def test_a_file_that_was_never_closed_plays(tmp_path):
    with VideoFile(tmp_path / "a.mp4", 10) as video:
        for index in range(50):
            video.write(np.full((48, 64, 3), index, np.uint8), index / 10)
        assert len(decode((tmp_path / "a.mp4").read_bytes())) >= 30
