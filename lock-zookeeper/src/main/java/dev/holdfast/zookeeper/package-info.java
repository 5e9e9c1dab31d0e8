/** Locks on ZooKeeper. {@code Writes} and {@code Line} are the algorithm, and {@code Layout} is what it stores. */
@NullMarked
package dev.holdfast.zookeeper;

import org.jspecify.annotations.NullMarked;
