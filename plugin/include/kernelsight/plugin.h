/* The plugin's C entry points, which are also what Python's ctypes calls. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Call it after creating the Engine and before loading a platform; further calls do nothing. It chooses a network model
 * fit for GPU links, unless you chose one, and registers the actor "kernelsight" for deployment XML files. */
void sg_kernelsight_plugin_init(void);

typedef struct sg_kernelsight_simulation sg_kernelsight_simulation;

/* Starts the deployment of a YAML file in the current Engine. Returns NULL on bad input. */
sg_kernelsight_simulation* sg_kernelsight_start(const char* deployment_file);

/* The summary as JSON, once the deployment has ended, or NULL. The text lasts until the next call. */
const char* sg_kernelsight_summary(sg_kernelsight_simulation* simulation);

/* Frees the handle and the results. A deployment that is still running goes on to its end. */
void sg_kernelsight_free(sg_kernelsight_simulation* simulation);

/* Why the last of the calls above returned NULL. */
const char* sg_kernelsight_error(void);

#ifdef __cplusplus
}
#endif
