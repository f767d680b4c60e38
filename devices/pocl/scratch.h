/* Private folders from which code can be loaded, to serve as POCL_CACHE_DIR. PoCL trusts whatever
 * it finds in its cache, so we never give it a lasting one. Shared by the driver and the compiler.
 */
#pragma once

/* NULL if there is no such place. Folders that killed processes left there are removed on the way.
 */
char *pocl_scratch_create(void);
/* Also frees the name. Accepts NULL. */
void pocl_scratch_remove(char *folder);
/* Removes the folders of killed processes, wherever they may be. */
void pocl_scratch_sweep(void);
