#!/usr/bin/env bash
# Appends to each plain workbook of the corpus, fills each as a template, and opens all the results in LibreOffice.
# Then holds the sample jobs to Excel's rules, random templates to a model, and stored results to LibreOffice and Excel.
set -euo pipefail

if ! command -v soffice >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends libreoffice-calc >/dev/null
fi
python3 "$(dirname "$0")/templates.py" "$1" "${2:-../shared/corpus}"
python3 "$(dirname "$0")/excel_rules.py" "$1"
python3 "$(dirname "$0")/random_templates.py" "$1"
python3 "$(dirname "$0")/stored_results.py" "$1" "${2:-../shared/corpus}"
