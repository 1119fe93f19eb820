# Sourced by the box's scripts.
image_name=${shell(image.name)}
image_version=${shell(image.version)}
image_engine=${shell(engine.kind)}
update_url=${shell(update.url!"")}
