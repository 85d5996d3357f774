bin_SCRIPTS += tools/tenon_heatmap/tenon_heatmap
EXTRA_DIST += tools/tenon_heatmap/tenon_heatmap
