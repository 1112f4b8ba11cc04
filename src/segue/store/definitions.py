"""Definitions of one kind: each has a draft, immutable versions, and one version that is live."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, Select, delete, exc, insert, select, update

from segue.agent.outline import Outline
from segue.store import outlines, replaced_drafts
from segue.store.columns import dumps, new_id, now
from segue.store.database import Database, insert_new
from segue.store.errors import Conflict, NotFound, Stale
from segue.store.replaced_drafts import Cause, ReplacedDraft
from segue.store.tables import MAX_NUMBER, definitions, links, versions

Document = dict[str, Any]


@dataclass(frozen=True)
class Record:
    id: str
    kind: str
    name: str
    """What callers and other agents know it by: its live version's name, or else its draft's."""
    draft: Document
    revision: int
    """Counts the changes to the draft."""
    last_version: int
    published_version: int | None
    published_at: datetime | None
    created_at: datetime
    updated_at: datetime
    disabled: bool = False
    """It answers no new call."""
    new_name: str | None = None
    """The draft's name, if it differs. It is reserved, and becomes `name` at the next publish."""

    @property
    def draft_name(self) -> str:
        return self.new_name or self.name


@dataclass(frozen=True)
class VersionInfo:
    """A version without its documents."""

    number: int
    notes: Document
    published_at: datetime


@dataclass(frozen=True)
class Version(VersionInfo):
    definition_id: str
    source: Document
    compiled: Document


@dataclass(frozen=True)
class NewVersion:
    """The content of a version that is about to be published."""

    source: Document
    compiled: Document = field(default_factory=dict)
    notes: Document = field(default_factory=dict)
    targets: Collection[str] = ()
    """The ids and agent names that it needs. While it is live they cannot be deleted."""
    live: bool = True


class DefinitionStore:
    """The stored agents, or the stored tools. A `ref` is an id or a name.

    Calls use `identify` and `locate`. Everything else also takes the new name of a draft.
    """

    def __init__(self, database: Database, kind: str) -> None:
        self._db, self.kind = database, kind

    async def create(self, name: str, draft: Document) -> Record:
        def work(db: Connection) -> Record:
            if made := self._create(db, name, draft):
                return made
            raise self._taken(name)

        return await self._db.write(work)

    async def get(self, ref: str) -> Record:
        return await self._db.read(lambda db: self._get(db, ref))

    async def identify(self, ref: str) -> str:
        """Its id, without reading its draft."""
        query = self._find(ref).with_only_columns(definitions.c.id)
        if id := await self._db.read(lambda db: db.scalar(query)):
            return str(id)
        raise self._missing(ref)

    async def names(self) -> list[str]:
        query = select(definitions.c.name).filter_by(kind=self.kind).limit(1000)
        return await self._db.read(lambda db: list(db.scalars(query)))

    async def page(self, limit: int | None = None, offset: int = 0) -> list[Record]:
        """The newest first."""
        query = select(definitions).where(definitions.c.kind == self.kind)
        query = query.order_by(definitions.c.created_at.desc(), definitions.c.id)
        query = query.limit(limit).offset(offset)
        return await self._db.read(lambda db: list(map(_record, db.execute(query))))

    async def save(self, ref: str, name: str, draft: Document, revision: int | None) -> Record:
        """Replace the draft, or raise `Stale` if it is no longer at `revision`."""

        def work(db: Connection) -> Record:
            record = self._get(db, ref, lock=True)
            self.expect(record, revision)
            return self._save(db, record, name, draft, "save")

        return await self._db.write(work)

    async def publish(
        self, seen: Record, new_version: NewVersion, draft: Document | None = None
    ) -> Version:
        """Add the next version and any new draft, or raise `Stale` if `seen` is out of date."""

        def work(db: Connection) -> Version:
            record = self._get(db, seen.id, lock=True)
            self.expect(record, seen.revision)
            # A new draft may be based on the live version, so that must be unchanged too.
            if draft is None:
                return self._publish(db, record, new_version, record.draft_name)
            if record.published_version != seen.published_version:
                raise Stale(f"Another version of '{record.name}' was published meanwhile.")
            self._save(db, record, record.draft_name, draft, "publish")
            return self._publish(db, record, new_version, record.name)

        return await self._db.write(work)

    async def put(self, name: str, new_version: NewVersion) -> Version:
        """Create or replace the draft, and publish it, as one step."""

        def work(db: Connection) -> Version:
            made = self._create(db, name, new_version.source)
            record = made or self._get(db, name, lock=True)
            if not made:
                record = self._save(db, record, name, new_version.source, "publish")
            return self._publish(db, record, new_version, name)

        return await self._db.write(work)

    async def put_file(self, name: str, new_version: NewVersion, digest: str) -> Version | None:
        """Publish it, unless the last version from a file had this digest.

        Nobody is there to be asked, so a draft with unpublished changes stays as it is.
        """

        def work(db: Connection) -> Version | None:
            made = self._create(db, name, new_version.source)
            record = made or self._get(db, name, lock=True)
            digests = (each.notes.get("file") for each in self._version_infos(db, record.id))
            if next(filter(None, digests), None) == digest:
                return None
            live = record.published_version and self._version(db, record, None).source
            if dumps(live) == dumps(record.draft):
                record = self._save(db, record, name, new_version.source, "publish")
            noted = replace(new_version, notes=new_version.notes | {"file": digest})
            return self._publish(db, record, noted, name)

        return await self._db.write(work)

    async def version(self, ref: str, number: int | None = None) -> Version:
        """That version, or the live one."""
        return await self._db.read(lambda db: self._version(db, self._get(db, ref), number))

    async def locate(self, ref: str, number: int | None = None) -> tuple[str, int]:
        """The id and number of that version, or of the live one, without reading a document."""
        wanted = definitions.c.published_version if number is None else min(number, MAX_NUMBER)
        query = self._find(ref).with_only_columns(definitions.c.id, versions.c.number)
        query = query.join(versions).where(versions.c.number == wanted)
        if row := await self._db.read(lambda db: db.execute(query).first()):
            return row.id, row.number
        version = await self.version(await self.identify(ref), number)  # Says what is missing.
        return version.definition_id, version.number

    async def stamps(self, ref: str) -> list[VersionInfo]:
        """Its versions, the newest first."""
        return await self._db.read(lambda db: self._version_infos(db, self._get(db, ref).id))

    async def replaced(self, ref: str) -> list[ReplacedDraft]:
        """Its earlier drafts, the newest first."""
        return await self._db.read(lambda db: replaced_drafts.listed(db, self._get(db, ref).id))

    async def replaced_draft(self, ref: str, revision: int) -> Document:
        def work(db: Connection) -> Document:
            record = self._get(db, ref)
            if (draft := replaced_drafts.find(db, record.id, revision)) is None:
                raise NotFound(f"The {self.kind} '{record.name}' has no earlier draft {revision}.")
            return draft

        return await self._db.read(work)

    async def roll_back(self, ref: str, number: int, revision: int | None = None) -> Record:
        """Make a version live again, and put its document in place of the draft."""

        def work(db: Connection) -> Record:
            record = self._get(db, ref, lock=True)
            self.expect(record, revision)
            version = self._version(db, record, number)
            name = version.notes["name"]
            record = self._save(db, record, name, version.source, "rollback")
            record = self._name(db, record, live=name, draft=name)
            return _change(db, record, published_version=number, published_at=now())

        return await self._db.write(work)

    async def set_disabled(self, ref: str, disabled: bool) -> None:
        await self._db.write(
            lambda db: _change(db, self._get(db, ref, lock=True), disabled=disabled)
        )

    async def is_disabled(self, id: str) -> bool:
        query = select(definitions.c.disabled).filter_by(id=id)
        return bool(await self._db.read(lambda db: db.scalar(query)))

    async def delete(self, ref: str, *, force: bool = False) -> Record:
        left = await self._outlines(ref)

        def work(db: Connection) -> Record:
            record = self._get(db, ref, lock=True)
            if not force:
                self._refuse_if_needed(db, record, "deleted", by_id=True)
            outlines.keep(db, left)
            db.execute(delete(definitions).where(definitions.c.id == record.id))
            return record

        return await self._db.write(work)

    async def delete_version(self, ref: str, number: int, *, force: bool = False) -> None:
        """Its number is not reused. If it was live, the newest non-draft version becomes live."""
        left = await self._outlines(ref, number)

        def work(db: Connection) -> None:
            record = self._get(db, ref, lock=True)
            self._version(db, record, number)
            outlines.keep(db, left)
            for table in (versions, links):
                this = (table.c.definition_id == record.id) & (table.c.number == number)
                db.execute(delete(table).where(this))
            if record.published_version == number:
                rest = [
                    s.number for s in self._version_infos(db, record.id) if not s.notes.get("draft")
                ]
                if not rest and not force:
                    self._refuse_if_needed(db, record, "left with no version", by_id=True)
                live = max(rest, default=None)
                _change(db, record, published_version=live, published_at=now() if live else None)

        await self._db.write(work)

    async def outline(self, id: str, number: int) -> Outline | None:
        """What is left of a deleted version."""
        return await self._db.read(lambda db: outlines.find(db, id, number))

    def expect(self, record: Record, revision: int | None) -> None:
        if revision not in (None, record.revision):
            raise Stale(
                f"The draft of '{record.name}' is at revision {record.revision}, not {revision}. "
                "Read it again, and redo the change."
            )

    async def _outlines(self, ref: str, number: int | None = None) -> list[Document]:
        if self.kind != "agent":
            return []
        return await self._db.read(lambda db: outlines.make(db, self._get(db, ref).id, number))

    def _create(self, db: Connection, name: str, draft: Document) -> Record | None:
        if self._holder(db, name):
            return None
        at = now()
        row = vars(Record(new_id(), self.kind, name, draft, 1, 0, None, None, at, at))
        made = db.execute(insert_new(db, definitions).values(row).returning(definitions)).first()
        return _record(made) if made else None

    def _find(self, ref: str, *, new_name: bool = False) -> Select[*tuple[Any, ...]]:
        column = definitions.c
        named = (column.id == ref) | (column.name == ref)
        if new_name:
            named |= column.new_name == ref
        query = select(definitions).where(column.kind == self.kind, named)
        return query.order_by(column.id != ref, column.name != ref)

    def _get(self, db: Connection, ref: str, *, lock: bool = False) -> Record:
        query = self._find(ref, new_name=True)
        if row := db.execute(query.with_for_update() if lock else query).first():
            return _record(row)
        raise self._missing(ref)

    def _save(
        self, db: Connection, record: Record, name: str, draft: Document, cause: Cause
    ) -> Record:
        """The one place where a draft is replaced."""
        self._name(db, record, live=record.name if record.published_version else name, draft=name)
        if dumps(draft) != dumps(record.draft):
            replaced_drafts.keep(db, record.id, record.revision, record.draft, cause)
        return _change(db, record, draft=draft, revision=record.revision + 1)

    def _name(self, db: Connection, record: Record, *, live: str, draft: str) -> Record:
        """The one place where either name changes."""
        if (live, draft) == (record.name, record.draft_name):
            return record
        if live != record.name or draft not in (record.name, record.new_name):
            self._refuse_if_needed(db, record, "renamed", by_id=False)
        if self._holder(db, draft) not in (None, record.id):
            raise self._taken(draft)
        try:
            return _change(db, record, name=live, new_name=None if draft == live else draft)
        except exc.IntegrityError:
            raise self._taken(draft) from None

    def _publish(
        self, db: Connection, record: Record, new_version: NewVersion, name: str
    ) -> Version:
        number, at = record.last_version + 1, now()
        if new_version.live:
            self._name(db, record, live=name, draft=record.draft_name)
        notes = {"name": name, **new_version.notes, **({} if new_version.live else {"draft": True})}
        version = Version(number, notes, at, record.id, new_version.source, new_version.compiled)
        db.execute(insert(versions).values(vars(version)))
        for target in set(new_version.targets):
            db.execute(insert(links).values(definition_id=record.id, number=number, target=target))
        live = {"published_version": number, "published_at": at} if new_version.live else {}
        _change(db, record, last_version=number, **live)
        return version

    def _version(self, db: Connection, record: Record, number: int | None) -> Version:
        if number is None and (number := record.published_version) is None:
            raise NotFound(f"The {self.kind} '{record.name}' has not been published.")
        query = select(versions).where(versions.c.definition_id == record.id)
        if 0 < number <= MAX_NUMBER and (row := db.execute(query.filter_by(number=number)).first()):
            return Version(**row._asdict())
        raise NotFound(f"The {self.kind} '{record.name}' has no version {number}.")

    def _version_infos(self, db: Connection, id: str) -> list[VersionInfo]:
        query = select(versions.c.number, versions.c.notes, versions.c.published_at)
        query = query.filter_by(definition_id=id).order_by(versions.c.number.desc())
        return [VersionInfo(*row) for row in db.execute(query)]

    def _refuse_if_needed(self, db: Connection, record: Record, fate: str, *, by_id: bool) -> None:
        refs = [record.id] * by_id + [record.name] * (self.kind == "agent")
        live = links.c.number == definitions.c.published_version
        query = select(definitions.c.name).join(links).where(live, links.c.target.in_(refs))
        if users := db.scalars(query.where(definitions.c.id != record.id).distinct()).all():
            names = ", ".join(f"'{name}'" for name in sorted(users)[:10])
            raise Conflict(f"'{record.name}' cannot be {fate}: it is used by {names}.")

    def _holder(self, db: Connection, name: str) -> str | None:
        """The id of whichever has the name, or has reserved it."""
        column = definitions.c
        named = (column.name == name) | (column.new_name == name)
        id: str | None = db.scalar(select(column.id).where(column.kind == self.kind, named))
        return id

    def _missing(self, ref: str) -> NotFound:
        return NotFound(f"There is no {self.kind} '{ref[:200]}'.")

    def _taken(self, name: str) -> Conflict:
        return Conflict(f"Another {self.kind} is named '{name}'.")


def _change(db: Connection, record: Record, **values: Any) -> Record:
    change = update(definitions).filter_by(id=record.id).values(updated_at=now(), **values)
    return _record(db.execute(change.returning(definitions)).one())


def _record(row: Row[*tuple[Any, ...]]) -> Record:
    return Record(**row._asdict())
