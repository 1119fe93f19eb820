package onebit.os.model;

/**
 * One of the ways in which a repository has a model.
 *
 * @param source what `model add` takes for it
 * @param size of its own files, without a projector or an MTP head
 */
public record Quantisation(String name, String source, long size) {}
