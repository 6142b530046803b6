#include "output/studies/background.hpp"
#include "output/studies/core.hpp"
#include "output/studies/formats.hpp"
#include "output/studies/phrases.hpp"
#include "output/studies/reproduce.hpp"
#include "results/compare/phoronix/composite.hpp"

namespace flagcost::output {

std::string to_pts(const Table& table) {
  Strings notes = table.gate ? gate_details(*table.gate) : Strings();
  append(notes, table.warnings);
  append(notes, notes_on(table));
  if (const std::string state = core_line(table); !state.empty()) {
    notes.push_back(state);
  }
  Markup xml;
  xml.add("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<PhoronixTestSuite>\n  <Generated>\n"
          "    <Title>{}</Title>\n    <LastModified>{}</LastModified>\n"
          "    <TestClient>flagcost {}</TestClient>\n    <Description>{}</Description>\n"
          "    <Notes>{}</Notes>\n  </Generated>\n",
          table.study.title.empty() ? table.study.name : table.study.title,
          phoronix::time_stamp(table.study.started), table.study.program_version,
          (table.gate ? gate_verdict(*table.gate) + " " : "") + byline_of(table),
          join(transformed(notes, for_posting), "\n"));
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    phoronix::write_system(xml, table, column);
  }
  for (const auto& [subtable, row] : table.rows()) {
    // The suite takes only results with an Identifier into its geometric mean.
    xml.add("  <Result>\n    <Identifier>{5}</Identifier>\n    <Title>{0}</Title>\n"
            "    <AppVersion>{1}</AppVersion>\n    <Arguments>{0} {2}</Arguments>\n"
            "    <Description>{2}</Description>\n    <Scale>{3}</Scale>\n"
            "    <Proportion>{4}</Proportion>\n    <DisplayFormat>BAR_GRAPH</DisplayFormat>\n"
            "    <Data>\n",
            subtable.workload.name, subtable.workload.provenance.source_sha256, row.metric.name,
            row.metric.unit, row.metric.better == Better::higher ? "HIB" : "LIB",
            row.in_means ? "local/flagcost-1.0.0" : "");
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      if (!row.cells[column].absent) {
        phoronix::write_entry(xml, table, row, column);
      }
    }
    xml.add("    </Data>\n  </Result>\n");
  }
  xml.add("</PhoronixTestSuite>\n");
  return xml.take();
}

} // namespace flagcost::output
