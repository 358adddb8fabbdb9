from steelyard.results.format.bands import Band, decode_bands, encode_bands


def test_bands_keep_the_json_of_format_1():
    bands = (Band("win", "mean", 0.45, None), Band("score", "field", None, 0.55, True))
    stored = '[["win", "mean", 0.45, null, false], ["score", "field", null, 0.55, true]]'
    assert encode_bands(bands) == stored
    assert decode_bands(stored) == bands
