package onebit.os.model;

/**
 * One quantisation of a model in a repository.
 *
 * @param source what `model add` takes for it
 * @param size of its own files, without a projector or an MTP head
 */
public record Quantisation(String name, String source, long size) {}
