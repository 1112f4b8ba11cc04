from tests.analytics.shop import get, listed, whole_call


async def test_a_search_takes_ids_and_curly_quotes_and_shows_what_matched(any_shop):
    id = await whole_call(any_shop, "Die große Straße, " + "and so " * 9 + "Too Dear for me")
    await whole_call(any_shop, "dear me, too")
    for q in (id, f" {id[-8:]} ", "“too dear”", "„too dear“", "‘too dear’", "'too dear' me"):
        assert await listed(any_shop, q=q) == [id], q
    assert await listed(any_shop, q="sess") == []

    async def match(q):
        return list((await get(any_shop, "/v1/analytics/calls", q=q))["matches"][id].values())

    assert await match("STRASSE") == ["Die große ", "Straße", (", " + "and so " * 9)[:40] + "…"]
    assert await match("“too dear”") == ["…" + ("and so " * 9)[-40:], "Too Dear", " for me"]


async def test_apostrophes_make_no_phrase_and_the_fullest_turn_is_shown(any_shop):
    id = await whole_call(any_shop, "It's here.", "The dogs' bed, it's torn.")
    found = await get(any_shop, "/v1/analytics/calls", q="it’s dogs'")
    assert list(found["matches"][id].values()) == ["The dogs' bed, ", "it's", " torn."]
