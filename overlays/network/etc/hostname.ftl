${image.name}
