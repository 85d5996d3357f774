/* Where Tenon is installed. Found from the library's own file, so the installed tree can be moved. */
#pragma once

typedef enum mca_folder {
    MCA_FOLDER_PREFIX,
    MCA_FOLDER_BIN,
    MCA_FOLDER_LIB,
    MCA_FOLDER_PLUGINS,
    MCA_FOLDER_INCLUDE,
    MCA_FOLDER_ETC,
    MCA_FOLDER_DATA,    /* share/tenon */
    MCA_FOLDER_LIBEXEC, /* libexec/tenon */
} mca_folder;

/* The absolute path of `name` in that folder, or of the folder if `name` is NULL. The caller frees it. */
char *mca_location(mca_folder folder, const char *name);
