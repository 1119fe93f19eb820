package onebit.os.model;

/**
 * How a stored model runs on this box, as worked out from its header, the files beside it and the owner's options.
 *
 * @param sees whether it has a projector, and so takes pictures
 * @param drafts whether it drafts tokens with an MTP head
 * @param context the most tokens that one request can have
 * @param memory the bytes that its engine takes once loaded, by our estimate or as the owner set it
 */
public record ModelSetup(ModelKind kind, boolean sees, boolean drafts, long context, long memory) {}
