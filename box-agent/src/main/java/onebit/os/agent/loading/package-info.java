/** Which models are loaded: admission by memory, and the watch over the engines. */
@NullMarked
package onebit.os.agent.loading;

import org.jspecify.annotations.NullMarked;
