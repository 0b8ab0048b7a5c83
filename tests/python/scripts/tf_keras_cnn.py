"""A tf.keras CNN with batch norm, dropout and momentum, fed by tf.data."""

import tensorflow as tf
from results import pictures, report

tf.keras.utils.set_random_seed(1)
images, labels = pictures(256, 28, 1)
data = tf.data.Dataset.from_tensor_slices((images, labels)).shuffle(256, seed=1)
data = data.map(lambda x, y: (tf.cast(x, tf.float32) / 256, y)).batch(32).prefetch(tf.data.AUTOTUNE)

layers = tf.keras.layers
model = tf.keras.Sequential(
    [
        tf.keras.Input((28, 28, 1)),
        layers.Conv2D(16, 3, padding="same"),
        layers.BatchNormalization(),
        layers.ReLU(),
        layers.MaxPooling2D(),
        layers.Conv2D(32, 3, strides=2, padding="same", activation="relu"),
        layers.AveragePooling2D(2),
        layers.Flatten(),
        layers.Dropout(0.25),
        layers.Dense(4, activation="softmax"),
    ]
)
model.compile(tf.keras.optimizers.SGD(0.02, momentum=0.9), "sparse_categorical_crossentropy", metrics=["accuracy"])
history = model.fit(data, epochs=4, verbose=0).history
report("cnn", [*model.get_weights(), model.predict(images[:8] / 256, verbose=0)], history["accuracy"][-1])
