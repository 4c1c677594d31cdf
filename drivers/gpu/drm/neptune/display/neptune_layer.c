// SPDX-License-Identifier: GPL-2.0-only
/* What the host must be told of a plane: posts merge here until an update takes them. */

#include "display/neptune_layer.h"
#include "display/neptune_surface.h"

/* @damage is NULL if the picture differs in every way. Returns false if it stays off. */
bool neptune_layer_post(struct neptune_layer *layer, struct neptune_surface *surface,
			const struct drm_rect *src, const struct neptune_damage *damage)
{
	if (!surface && !layer->surface && !layer->bound)
		return false;

	if (surface && layer->surface && damage && drm_rect_equals(src, &layer->src))
		neptune_damage_merge(&layer->damage, damage);
	else
		layer->unrelated = true;

	layer->changed = true;
	layer->rebind |= surface != layer->surface || layer->unrelated;
	neptune_surface_assign(&layer->surface, surface);
	layer->src = surface ? *src : (struct drm_rect) {};

	return true;
}

/* Has the next update send the whole picture. */
void neptune_layer_invalidate(struct neptune_layer *layer)
{
	layer->changed = true;
	layer->unrelated = true;
	layer->rebind = true;
}

/* Returns what to show, or NULL. @stale receives what the host's copy of it lacks. */
struct neptune_surface *neptune_layer_begin_update(struct neptune_layer *layer,
						   struct neptune_damage *stale)
{
	struct neptune_surface *surface = layer->surface;
	u64 held;

	neptune_damage_history_add(&layer->history, layer->unrelated ? NULL : &layer->damage);

	stale->count = 0;
	if (!surface || neptune_resource_error(surface->res))
		return NULL;
	if (surface->show != NEPTUNE_SHOW_COPY)
		return surface;

	/* Where planes share a buffer, it has the other's number. */
	held = atomic64_xchg(&surface->res->frame, layer->history.frame);
	if (!layer->rebind)
		*stale = layer->damage;
	else if (!neptune_damage_since(&layer->history, held, stale))
		neptune_damage_set(stale, &layer->src);

	return surface;
}

/* The host may read the old surface until it has answered the whole update. */
void neptune_layer_bind(struct neptune_layer *layer, struct neptune_surface *surface)
{
	neptune_surface_assign(&layer->replaced, layer->bound);
	neptune_surface_assign(&layer->bound, surface);
}

void neptune_layer_end_update(struct neptune_layer *layer)
{
	layer->changed = false;
	layer->rebind = false;
	layer->unrelated = false;
	layer->damage.count = 0;
}
