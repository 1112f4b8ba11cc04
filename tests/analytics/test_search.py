from tests.analytics.shop import get, listed, whole_call


async def test_a_search_takes_ids_and_curly_quotes_and_shows_what_matched(any_shop):
    id = await whole_call(any_shop, "Die große Straße, " + "and so " * 9 + "Too Dear for me")
    await whole_call(any_shop, "dear me, too")
    for q in (id, f" {id[-8:]} ", "“too dear”", "„too dear“"):
        assert await listed(any_shop, q=q) == [id], q
    assert await listed(any_shop, q="sess") == []

    async def match(q):
        return list((await get(any_shop, "/v1/analytics/calls", q=q))["matches"][id].values())

    assert await match("STRASSE") == ["Die große ", "Straße", (", " + "and so " * 9)[:40] + "…"]
    assert await match("“too dear”") == ["…" + ("and so " * 9)[-40:], "Too Dear", " for me"]
