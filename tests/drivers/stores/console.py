from .store import EDGE_COLUMNS, USUAL_COLUMNS, Store, parse, replay


class Console(Store):
    destination = "console"
    guarantee = "at_least_once"
    has_server = False
    allocation_stride = 1
    own_tests = ("test_console",)

    def __init__(self, stage):
        self._directory = stage.directory
        self._keyed = set()

    def create(self, table, keyed=False, edges=False):
        options = {
            "destination": self.destination,
            "schema": EDGE_COLUMNS if edges else USUAL_COLUMNS,
        }
        if keyed:
            self._keyed.add(table)
            options |= {"enable_upsert_delete": True, "primary_key": "id"}
        return options | self._place_of(table)

    def read(self, table):
        return replay(self._rows_of(table), table in self._keyed)

    def _place_of(self, table):
        return {"path": self._directory / table}

    def _rows_of(self, table):
        return [parse(line) for line in (self._directory / table).read_bytes().splitlines()]
