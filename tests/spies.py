"""A memory for the tests of both adapters."""

from cove_core import Memory


class Recording(Memory):
    """A real memory that also lists what it was asked and told."""

    def __init__(self):
        super().__init__()
        self.models, self.schemas, self.reports = [], [], []
        self._real, self.for_runs = self.for_runs, self

    def recall(self, case, model, sent=None):
        self.models.append(model)
        return self._real.recall(case, model, sent)

    async def arecall(self, *asked):
        return self.recall(*asked)

    def record(self, case, lessons, first, final):
        self.schemas.append(case.schema and case.schema.json)
        self.reports.append(first)
        self._real.record(case, lessons, first, final)

    async def arecord(self, *told):
        self.record(*told)

    @property
    def faults(self):
        return [[fault.code for fault in report.faults] for report in self.reports]
