/* The JSON report of TAILORCL_REPORT. docs/report.md describes its fields. */
#pragma once

/* Writes the report, if one was asked for. Called as the process ends, after variant_sets_save().
 */
void report_write(void);
