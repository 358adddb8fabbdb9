"""The reports that compare versions: diffs, histories and bisections."""
